"""Markdown as Hugo, Jekyll, MkDocs and Docusaurus read it. Only what is «marked» is prose."""

import subprocess
import sys
import tomllib

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.documents.test_formats import in_capitals, source
from tests.support.documents import backwards, split, translate

PAGES = {
    "hugo": """---
title: «Welcome»
---

{{< banner title="Our new shop" color="dark" >}}
«We sell bread every morning.»
{{< /banner >}}

«Read [the price list»]({{< relref "prices/summer.md" >}}) «before you order.»

{{% notice
    style="tip" %}}
«It costs» {{< param "a_b *c*" >}} «and *more*.» ![«A cat»]({{< asset "a cat.png" >}})
{{% /notice %}}

{{< highlight go >}}
say hello

and go
{{< /highlight >}}

{{< katex />}}

«Write» `{{</* katex >}}a{{< /katex */>}}` «for» \\\\(a_1\\\\).

«Use» `{{` «and» `}}` «or [this»][far].

[far]: {{< ref "a b.md" >}}
""",
    "jekyll": """«See [our team»]({% link about/team.md %})
«and [us»]({{ "/us" | relative_url }}) «for the names.»
{: .note }

{% include figure.html caption="the *red* door" %}
{% highlight ruby %}
puts the_name
{% endhighlight %}
{%- comment -%} not shown {%- endcomment -%}

| «Name» |
|---|
{% if a %}
| «Ana» |
""",
    "mkdocs": """# «Cleaning» { #top }

!!! warning "«Hot water»"

    «Wait ten minutes before you open the tank.»

    ???+ note inline end
        «Nested text.»

        ```sh
        open the tank
        ```

            indented code

=== "«Small» `tank`"

    «Use one spoon of salt.»

1. «First»

    !!! tip
        «In a list.»

«The TDS value should stay low.»
*[TDS]: Total dissolved solids

«Term»
:   «Its meaning.»

    «More of it.»

«Press» ++ctrl+c++ :material-check-all: «or [go»](a.md){ .md-button }
«to [the class»][pkg.Class] «for» \\(a_1 + b\\).

--8<-- "the/file.md"

{* ../the/file.py hl[2] *}

::: pkg.module
    options:
      show source: no

/// note | «A title»
«A block.»
///

<div class="grid cards" markdown>
- «A [card»](b.md)
</div>
```md
!!! note "not this"
    nor this
```
""",
    "docusaurus": """import Tabs from '@theme/Tabs';

:::tip[«Take care»]{.wide}
«Be kind.»
:::

::::danger «Do not touch»

«It is hot.»

::::

> :::note
> «Quoted.»
> :::
""",
    "hugo with toml": """+++
title = "«Our shop»"
layout = "wide page"
[params]
title = "a setting"
+++
{{< figure src="a.png"

  class="wide page" >}}

{{< tab lang="go" >}}
say hello
{{< /tab >}}
{{% tab "First" %}}
«It holds H»~2~«O, says» @ana.
{{% /tab %}}
""",
    "hugo with json": """{
\t"title": "«Our shop»",
\t"layout": "wide page"
}

«Hello.»
""",
    "mkdocs with code": """| «Name» | «Type» |
|---|---|
| «The size» | `int | None` |

--8<--
the/first.md
the/second.md
--8<--

\\begin{align}
a &= b
\\end{align}
""",
    "docusaurus with jsx": """import Tabs from "@theme/Tabs"
import {
  one,
} from "./parts";
import "./style.css";

export function Hello() {
  const a = 1;

  return <b>the world</b>;
}

<Tabs
  values={[{label: "An apple", value: "a"}]} lazy>

«See» <img src={require('./a b.png').default} /> «here.»

<TabItem value="a">
  «Read [the page»](docs/the-page.md) «or» [![«a badge»](a.svg)](b.md).
</TabItem>

<Button onClick={() => go(home)} />

</Tabs>

```js
import a from "b";
```
«After the code.»
""",
    "others": """---

layout: wide page
---

> [!info]- «A title»
> «Read» [@smith2020] «and» [[the page]]«, which cost < 5 * 3 ==today== [or not].»
""",
}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("site", PAGES)
def test_only_the_prose_changes(site, newline):
    page = PAGES[site].replace("\n", newline)
    assert translate(source(page), str, "markdown") == source(page)
    assert translate(source(page), str.upper, "markdown") == in_capitals(page)


@pytest.mark.parametrize(("start", "written"), [("2020. ", "2020\\. "), (">", "\\>")])
def test_a_translation_starts_no_block(start, written):
    assert translate("Title\n===", lambda text: start + text, "markdown") == f"{written}Title\n==="


def test_a_string_of_toml_is_read_with_its_escapes():
    result = translate('+++\ntitle = \'A "b" c\'\nsummary = """\nD\\u00e9"""\n+++', str.upper, "markdown")
    assert tomllib.loads(result.strip("+")) == {"title": 'A "B" C', "summary": "DÉ"}


def test_an_html_page_may_have_front_matter():
    page = "---\nlayout: default\ntitle: «Not found»\n---\n<p>«Go home.»</p>"
    assert translate(source(page), str.upper, "html") == in_capitals(page)


def test_attributes_stay_with_their_element():
    page = "# One two {#top}\n\nSee `it`{.a} or [this](b){ .c } now"
    result = translate(page, backwards, "markdown")
    assert result.startswith("# two One {#top}\n") and "`it`{.a}" in result and "](b){ .c }" in result


@pytest.mark.parametrize(
    ("page", "headings"),
    [
        ("[a](#our-prices)\n## Our prices\n## Other", ['## <a id="our-prices"></a>OUR PRICES!', "## OTHER!"]),
        ("[a](#why-not-1)\n# Why not?\n# Why not?", ["# WHY NOT?!", '# <a id="why-not-1"></a>WHY NOT?!']),
        ("[a]: #caf%C3%A9--tea\n# Café &amp; `tea`", ['# <a id="café--tea"></a>CAFÉ & `tea`!']),
        ("[a](../shop/#our-prices)\n# Our prices", ['# <a id="our-prices"></a>OUR PRICES!']),
        ("[a](#prices)\n# Prices :tada:", ['# <a id="prices"></a>PRICES :tada:!']),
        ("[a]: <#our-prices>\n# Our prices", ['# <a id="our-prices"></a>OUR PRICES!']),
        ("[a](#our-prices)\n# Our prices {#our-prices}", ["# OUR PRICES! {#our-prices}"]),
        ('[a]({{< ref "#our-prices" >}})\n# Our prices', ["# OUR PRICES! {#our-prices}"]),
    ],
)
def test_a_heading_that_the_page_links_to_keeps_its_anchor(page, headings):
    assert translate(page, str, "markdown") == page
    result = translate(page, lambda text: f"{text.upper()}!", "markdown")
    assert [line for line in result.splitlines() if line.startswith("#")] == headings


CONFIG = """site_name: Shop
validation: {anchors: warn}
markdown_extensions: [abbr, admonition, attr_list, pymdownx.details, pymdownx.tabbed: {alternate_style: true}]
"""
INDEX = """Go to [the prices](#our-prices) or [the team](team.md){ .button } first.

## Our prices

!!! warning "Hot water"

    The TDS value should **stay low**.

=== "Small tank"

    Use one spoon of salt.

*[TDS]: Total dissolved solids
"""


def test_mkdocs_builds_a_translated_site(tmp_path):
    (tmp_path / "mkdocs.yml").write_text(CONFIG)
    (docs := tmp_path / "docs").mkdir()
    for name, page in {"index.md": INDEX, "team.md": "[Back home](index.md)"}.items():
        document = split(page, "markdown")
        (docs / name).write_text(document.join([*map(backwards, document)]))
        assert not document.untranslated_lines
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--strict"], cwd=tmp_path, check=True)
    tree = LexborHTMLParser((tmp_path / "site/index.html").read_text())
    assert tree.css_first("#our-prices").parent.text() == "prices Our"
    assert tree.css_first(".admonition-title").text() == "water Hot"
    assert tree.css_first(".admonition strong").text() == "low stay"
    assert tree.css_first(".admonition abbr").attributes["title"] == "Total dissolved solids"
    assert tree.css_first(".tabbed-block").text().strip() == ". salt of spoon one Use"
    assert tree.css_first("a.button").attributes["href"] == "team/"
