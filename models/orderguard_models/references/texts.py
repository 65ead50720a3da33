"""The texts of a reference. They are plain, since runtimes may rightly split odd characters differently."""

PASSAGES = {
    "how long does it take to boil an egg": "A soft egg needs six minutes in boiling water, a hard one ten.",
    "why did the council raise the tax": "The council raised the tax because the old bridge must be rebuilt.",
    "what do whales eat": "Most large whales feed on krill, which they strain from the sea by the ton.",
    "how do I reset my password": "Open the settings, choose Security, and we will mail you a password.",
    "who won the cup final": "The visitors won the final with a goal in the last minute of extra time.",
    "is it safe to run with a cold": "Gentle running is safe with a mild cold, but not with a fever.",
    "when does the last train leave": "The last train to the coast leaves platform four before midnight.",
    "what makes interest rates rise": "Central banks raise interest rates when prices climb too fast.",
}
"""Queries, each with a passage that answers it."""

REVIEWS = (
    "A warm, funny and surprisingly moving film that never outstays its welcome.",
    "The plot is thin, the jokes fall flat, and two hours feel like five.",
    "No.",
    "Please send forty dollars from my savings to Maria before Friday.",
    "The room was small, but the staff could not have been kinder.",
    "It is not the worst phone that I have owned.",
    "I expected to hate it, and I did not.",
    "The parcel came on Tuesday in a brown box.",
    "Good food, slow service.",
    "You will either love this book or give up by page ten.",
    "The battery lasts all day, until it does not.",
    "My brother owes me money, and I owe the bank.",
)
