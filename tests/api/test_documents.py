"""Documents through a trained model. tests/text covers the splitting itself."""

from selectolax.lexbor import LexborHTMLParser

from tests.benchmarks.documents import read_sentences


def test_an_article_has_every_sentence_and_paragraph_in_place(translated):
    def article(sentences):
        return "\r\n\r\n  ".join("  ".join(sentences[start : start + 5]) for start in range(0, 200, 5)) + "\n"

    sentences = read_sentences(None)
    assert translated(article(sentences)) == [article(translated(sentences))]


def test_a_link_follows_its_words_and_the_sentence_is_translated_whole(translated):
    (page,) = translated('<p>I have a <a href="/x?a=1&amp;b">red</a> car.</p>', format="html")
    tree = LexborHTMLParser(page)
    assert [tree.body.text()] == translated("I have a red car.")
    assert tree.css_first("a").text().startswith("roj") and tree.css_first("a").attributes == {
        "href": "/x?a=1&b"
    }


def test_what_must_not_change_comes_back_once(translated):
    kept = ["{name}", "https://example.org/a?b=1", "ana@example.org", "%s", "`ls`", "🎉"]
    (text,) = translated(
        "Hello {}. Open {} or write to {}. I have {} books from {}. Well done {}".format(*kept)
    )
    assert [text.count(each) for each in kept] == [1] * len(kept)


def test_words_outside_a_vocabulary_survive(translated):
    """This model's vocabulary is ASCII and a few German letters, and it never copies anything."""
    (text,) = translated("Greet Zoë in 北京 from the bank.", target="de", max_tokens=3)
    assert "Zoë" in text and "北京" in text and "bank" not in text
