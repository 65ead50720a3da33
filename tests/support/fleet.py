"""One small model for each case that a route must tell apart. Only en-es has been trained."""

KEY = "s3cret"
TEXTS = ["The dog bit the man.", "I like tea.", "The man bit the dog. Where is the café?"]
TOO_LONG = " ".join(["good"] * 100 + ["bad"] * 100)


def make_fleet(built, made_once):
    from orderguard_models.export import export
    from orderguard_models.readers import read_checkpoint
    from tests.support.checkpoints import make_checkpoint, zero_positions

    def variant(name, family, **options):
        def make(folder):
            checkpoint = make_checkpoint(family, folder.with_name(f"{name}-checkpoint"), **options)
            export(read_checkpoint(checkpoint), folder, precision="fp32")

        return made_once(f"fleet/{name}", make)

    romanian = {"translation_en_to_ro": {"prefix": "translate English to Romanian: "}}
    return {
        "en-es": "en-es",
        "t5": built("t5"),
        "bert": built("bert"),
        "ranker": variant("ranker", "bert", id2label={0: "<i>relevance</i>"}),
        "embedder": built("bert+embedder"),
        "tagger": built("bert+tagger"),
        "blind": variant("blind", "bert", edit=zero_positions),
        "blind-t5": variant("blind-t5", "t5", edit=zero_positions, task_specific_params=romanian),
    }
