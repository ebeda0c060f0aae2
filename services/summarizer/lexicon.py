"""What the summarizer knows about each language's small words."""

from dataclasses import dataclass
from typing import Literal

Language = Literal["en", "id"]


@dataclass(frozen=True)
class Lexicon:
    name: str
    markers: frozenset[str]
    """Frequent words that other languages seldom spell the same way."""
    function_words: frozenset[str]
    cues: frozenset[str]
    """Words and two-word phrases that announce a main point."""
    back_references: frozenset[str]
    """Openers that lean on the sentence before."""
    speech: frozenset[str]
    personal: frozenset[str]
    negations: frozenset[str]
    numbers: dict[str, str]
    """Number words, each with the digits or the scale that it stands for."""
    clause_openers: frozenset[str]
    calendar: frozenset[str]
    claims: frozenset[str]
    """Verbs with which a text states its own point or decision."""
    sections: dict[str, int]
    """Words of headings: 2 over the gist, 1 over an opening, and -1 over background."""
    courtesies: frozenset[str]
    """Words of greeting, of agreeing and of checking the equipment."""
    small_talk: frozenset[str]
    """Other words of speech that carry no subject."""
    asking: frozenset[str]
    """Words of a question that are not what it is about."""


def _set(words: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for word in words.split())


def _sections(gist: str, opening: str, background: str) -> dict[str, int]:
    worths = {2: gist, 1: opening, -1: background}
    return {word: worth for worth, words in worths.items() for word in words.split()}


def _numbers(pairs: str) -> dict[str, str]:
    return {word: value for word, _, value in (pair.partition("=") for pair in pairs.split())}


_ENGLISH_MARKERS = _set("""
    the and that with from this have they their which were would there been about what when
    you she his who but not its it are said should could these those than into your our""")
_INDONESIAN_MARKERS = _set("""
    yang dan dengan untuk dari ini itu tidak dalam akan pada juga adalah karena sudah telah
    bisa oleh mereka kami kita saya tersebut sebagai atau bahwa saat lebih menjadi belum""")

LEXICONS: dict[Language, Lexicon] = {
    "en": Lexicon(
        name="English",
        markers=_ENGLISH_MARKERS,
        function_words=_ENGLISH_MARKERS
        | _set("""
            a an of to in on at by for as is was be being am has had do does did will can may
            might must or if so no nor he him her hers we us i me my them s t d ll re ve m
            then also just very more most some any all both each such other over under after
            before up down out off how why where while whom whose here only too because"""),
        cues=_set("""
            in_conclusion in_summary in_short overall therefore thus consequently finally
            importantly significantly this_paper this_study this_report this_work we_propose
            we_present we_show we_introduce we_find results_show announced according_to
            concluded found_that revealed confirmed decided key main major first_time"""),
        back_references=_set("""
            he she it they his her its their this that these those but and however so also
            still yet then instead meanwhile such or because"""),
        speech=_set("said says say told tells added asked wrote according"),
        personal=_set("i me my we us our you your"),
        negations=_set("""
            not no never none nobody nothing neither nor without nowhere deny denies denied
            denying refuse refuses refused failed fails unable unlikely"""),
        numbers=_numbers("""
            zero=0 two=2 three=3 four=4 five=5 six=6 seven=7 eight=8 nine=9 ten=10 eleven=11
            twelve=12 thirteen=13 fourteen=14 fifteen=15 sixteen=16 seventeen=17 eighteen=18
            nineteen=19 twenty=20 thirty=30 forty=40 fifty=50 sixty=60 seventy=70 eighty=80
            ninety=90 half=half dozen=12 dozens=dozens hundred=e2 hundreds=e2s thousand=e3
            thousands=e3s million=e6 millions=e6s billion=e9 billions=e9s trillion=e12"""),
        clause_openers=_set("""
            and but so then however now meanwhile also because when after while
            i we he she they it there this the"""),
        calendar=_set("""
            monday tuesday wednesday thursday friday saturday sunday january february march april
            may june july august september october november december"""),
        claims=_set("""
            propose proposes proposed present presents presented describe describes described
            introduce introduces introduced show shows showed shown demonstrate demonstrated
            conclude concluded paper study novel outperforms achieves decided decide decision
            agreed agree approved voted agenda purpose aim goal recommend"""),
        sections=_sections(
            "abstract summary conclusion conclusions concluding purpose purposes decisions",
            "introduction overview discussion",
            "related previous prior background appendix definitions notation proof",
        ),
        courtesies=_set("""
            yes yeah yep okay ok right well sure fine good great nice cool alright hello hi hey
            bye goodbye morning afternoon evening everyone everybody anyone thank thanks welcome
            please sorry pleasure glad happy joining join ladies gentlemen folks guys sir madam
            operator camera mic microphone mute muted hear see screen let lets going start started
            begin ahead know mean think guess suppose question questions wait second minute"""),
        small_talk=_set("""
            no today mr mrs ms dr chair get got go gonna wanna back next now again say like really
            actually basically exactly absolutely maybe probably kind sort thing things stuff
            something anything bit lot much one two three don didn doesn isn wasn true course"""),
        asking=_set("""
            summarize summarise summary describe explain tell discuss discussed discussing
            discussion discussions think thought say talk talked talking mention mentioned
            regarding concerning opinion opinions view views group team meeting happened"""),
    ),
    "id": Lexicon(
        name="Indonesian",
        markers=_INDONESIAN_MARKERS,
        function_words=_INDONESIAN_MARKERS
        | _set("""
            di ke ia dia ada tak pun para se nya lah jika kalau namun tetapi tapi serta hingga
            sampai setelah sebelum ketika masih hanya sangat agar bagi tentang terhadap antara
            seperti dapat harus yakni yaitu merupakan sebuah seorang secara lalu kemudian anda
            kamu aku apa siapa begitu sehingga maka bukan saja lagi sedang tengah per"""),
        cues=_set("""
            kesimpulannya singkatnya intinya akhirnya akibatnya hasilnya dengan_demikian
            karena_itu sebab_itu penelitian_ini bertujuan menunjukkan mengumumkan menyatakan
            menegaskan memastikan memutuskan menetapkan resmi berdasarkan menurut utama
            penting pertama_kali"""),
        back_references=_set("""
            ia dia mereka ini itu hal namun tetapi tapi dan selain sementara sedangkan lalu
            kemudian selanjutnya bahkan meski menurutnya sebab pasalnya"""),
        speech=_set("kata katanya ujar ujarnya ucap ucapnya tutur tuturnya ungkap mengatakan"),
        personal=_set("saya aku kami kita anda kamu"),
        negations=_set("""
            tidak tidaklah tak bukan bukanlah belum tanpa jangan tiada enggak nggak gak
            membantah menyangkal menolak gagal batal"""),
        numbers=_numbers("""
            nol=0 dua=2 tiga=3 empat=4 lima=5 enam=6 tujuh=7 delapan=8 sembilan=9 sepuluh=10
            sebelas=11 belas=teen puluh=e1 puluhan=e1s setengah=half seratus=100 ratus=e2
            ratusan=e2s seribu=1000 ribu=e3 ribuan=e3s juta=e6 jutaan=e6s miliar=e9 milyar=e9
            triliun=e12"""),
        clause_openers=_set("""
            dan tetapi tapi namun lalu kemudian sementara selain karena sehingga setelah
            saya kami kita ia dia mereka menurut"""),
        calendar=_set("""
            senin selasa rabu kamis jumat sabtu minggu januari februari maret april mei juni juli
            agustus september oktober november desember wib rp"""),
        claims=_set("""
            mengusulkan menunjukkan menyimpulkan bertujuan tujuan penelitian memutuskan diputuskan
            keputusan sepakat disepakati menyetujui menetapkan mengumumkan resmi"""),
        sections=_sections(
            "abstrak ringkasan kesimpulan simpulan tujuan keputusan",
            "pendahuluan pembahasan",
            "tinjauan landasan lampiran definisi",
        ),
        courtesies=_set("""
            ya iya oke ok baik baiklah nah sip siap betul benar halo hai selamat pagi siang sore
            malam semuanya terima kasih makasih maaf mohon silakan mari ayo assalamualaikum
            waalaikumsalam kamera mik suara terdengar dengar layar mulai lanjut"""),
        small_talk=_set("""
            semua pak bu bapak ibu mas mbak rekan teman dulu jadi gitu begini kan sih deh dong kok
            nih tuh kayak mungkin"""),
        asking=_set("""
            ringkas ringkasan rangkum jelaskan bagaimana mengapa kenapa kapan berapa mana apakah
            dibahas membahas pembahasan dikatakan pendapat mengenai soal rapat terjadi"""),
    ),
}
