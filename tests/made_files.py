"""A fictional person's CV, in the layouts that people use."""

import io

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt, RGBColor

JOBS = [
    ("Head Gardener", "Tolland Abbey", "Mar 2019 – present"),
    ("Garden Designer", "Fernhill Studio", "2014 – 2019"),
    ("Gardener", "Marlow Parks", "2011 – 2014"),
]
DEEDS = [
    "Restored the walled garden and its two glasshouses, and opened both to visitors after eleven years of neglect and a long appeal",
    "Drew planting plans for forty private gardens, most of them on heavy clay and several of them within reach of the river",
    "Kept the bowling greens and the rose beds of six public parks through three dry summers with no sprinklers at all",
]
SKILLS = ["Grafting", "Dry stone walling", "Chainsaw licence", "Soil testing"]
ENTRIES = {
    "flex": '<p style="display:flex;justify-content:space-between"><b>{0}, {1}</b><span>{2}</span></p><ul><li>{3}</ul>',
    "float": '<p><span style="float:right">{2}</span><b>{0}</b><br><i>{1}</i></p><ul><li>{3}</ul>',
    "left": "<table><tr valign=top><td width=150>{2}<td><b>{0}</b>, {1}<ul><li>{3}</ul></table>",
}


def cv_html(dates="flex", *, sidebar=False, more=""):
    heading = '<p style="font-weight:bold;font-size:17px;letter-spacing:.15em">{}</p>'.format
    jobs = "".join(ENTRIES[dates].format(*job, deed) for job, deed in zip(JOBS, DEEDS, strict=True))
    main = f"{heading('Experience')}{jobs}{heading('Education')}<p>BSc Horticulture, Wye College, 2008 – 2011</p>{more}"
    side = heading("Skills") + "".join(f"<p>{skill}</p>" for skill in SKILLS)
    columns = f'<div style="display:flex;gap:30px"><div style="flex:1;background:#234;color:white">{side}</div><div style="flex:3">{main}</div></div>'
    return f'<meta charset="utf-8"><body style="font:14px sans-serif"><h1>Ada Wren</h1>{columns if sidebar else main + side}'


def printed(page, html, **options):
    page.set_content(html)
    return page.pdf(
        format="A4", print_background=True, margin=dict.fromkeys(("top", "bottom", "left", "right"), "18mm"), **options
    )


def cv_docx():
    """With bold for headings, tabs before dates, and every way to leave words in a file unseen."""
    document = docx.Document()

    def line(text, size=None):
        paragraph = document.add_paragraph()
        run = paragraph.add_run(text)
        run.bold = True
        run.font.size = size and Pt(size)
        return paragraph

    line("Ada Wren", 20)
    line("Experience")
    for (title, employer, dates), deed in zip(JOBS, DEEDS, strict=True):
        line(f"{title}, {employer}").add_run(f"\t{dates}")
        last = document.add_paragraph(deed, "List Bullet")
    last.add_run(" SECRET").font.hidden = True
    last.add_run(" SECRET").font.color.rgb = RGBColor(255, 255, 255)
    last._p.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText> SECRET</w:delText></w:r></w:del>"))
    document.add_comment(last.runs[0], "SECRET")
    line("Education")
    study = document.add_paragraph("BSc Horticulture, ")
    study._p.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>Wye College, 2008 – 2011</w:t></w:r></w:ins>"))
    line("Skills")
    for skill in SKILLS:
        document.add_paragraph(f"• {skill}")
    return saved(document)


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()
