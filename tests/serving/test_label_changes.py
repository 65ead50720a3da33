from orderguard.serving.changes import label_changes


def test_a_repeated_label_among_many_is_named():
    labels = tuple(f"class {number}" for number in range(30))
    (change,) = label_changes(labels, (*labels, "class 3"))
    assert change.endswith("from […, class 3] to […, class 3, class 3]")
