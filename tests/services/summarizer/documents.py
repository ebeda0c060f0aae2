"""Small documents of each format, made on the spot."""

import io
import json
import textwrap

from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from PIL import Image


def send(client, name, content, **form):
    return client.post("/v1/summarizer/batch", files={"file": (name, content)}, data=form)


def lines(response):
    assert response.status_code == 200, response.text
    return [json.loads(line) for line in response.text.splitlines()]


def drawn_pdf(pages):
    """Each page is a list of (x, y, size, text) in points from the top left, or None: a picture."""
    file = io.BytesIO()
    with rc_context({"pdf.use14corefonts": True}), PdfPages(file) as document:
        for page in pages:
            figure = Figure(figsize=(8, 10))
            if page is None:
                figure.figimage(Image.new("RGB", (20, 20)))
            for x, y, size, text in page or ():
                figure.text(
                    x / 576, 1 - y / 720, text, size=size, parse_math=False, weight="medium"
                )
            document.savefig(figure)
    return file.getvalue()


def column(rows, x=50, y=100, size=10):
    return [(x, y + 12 * place, size, row) for place, row in enumerate(rows)]


def pdf(pages):
    """A page for each text, under a running head, or a picture for None."""
    return drawn_pdf(
        page and column(["Harbour Gazette", *textwrap.wrap(page, 60), f"Page {number}"])
        for number, page in enumerate(pages, start=1)
    )
