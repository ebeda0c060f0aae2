"""Made-up articles, for the API's examples and for checking a model after it loads."""

from services.summarizer.lexicon import Language

EXAMPLES: dict[Language, str] = {
    "en": (
        "The town of Marlow Bay will reopen its harbour bridge on Monday, eleven months after a "
        "storm tore away two of its piers. The repair cost $4.2 million, which is about a tenth "
        "less than the council had set aside. Engineers replaced the wooden piers with concrete "
        "ones and raised the deck by 60 centimetres. While the bridge was closed, drivers faced a "
        "detour of 25 minutes, and shops on the north shore lost a third of their trade. "
        "A free ferry carried children to school during the works. The ferry will not run after "
        "Friday. Heavy lorries must keep to the detour until load tests end in June. "
        "The council plans to spend the savings on a cycle lane across the bridge."
    ),
    "id": (
        "Pemerintah Kota Teluk Damai akan membuka kembali jembatan pelabuhan pada hari Senin, "
        "sebelas bulan setelah badai merobohkan dua tiangnya. Perbaikan itu menelan biaya Rp. 42 "
        "miliar, lebih rendah dari anggaran yang disiapkan. Para insinyur mengganti tiang kayu "
        "dengan beton dan meninggikan lantai jembatan 60 sentimeter. Selama jembatan ditutup, "
        "pengendara harus memutar selama 25 menit dan toko di pesisir utara kehilangan sepertiga "
        "pembelinya. Sebuah feri gratis mengantar anak-anak ke sekolah selama pekerjaan "
        "berlangsung. Feri tersebut tidak akan beroperasi setelah hari Jumat. Truk berat belum "
        "boleh melintas sampai uji beban selesai pada bulan Juni. Sisa anggaran akan dipakai untuk "
        "membangun jalur sepeda di jembatan itu."
    ),
}
