from core.reports import Report


def test_users_text_stays_text():
    markup = '"><script>$\\unknown$</script>'
    report = Report(markup)
    for add in (report.heading, report.paragraph, report.alert):
        add(markup)
    report.table([markup], [[markup]], markup)
    with report.figure(markup) as figure:
        figure.subplots().set_title(markup)
    assert "<script>" not in report.html()
    assert report.html().count("&lt;script&gt;") == 10
