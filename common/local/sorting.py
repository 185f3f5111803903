"""The prompt with which the local model sorts a message: is it a question, or a change?"""

# The model sorts far better into two kinds than into five.
SORTED = {
    "we've got a flute now, so the band list is out of date": "change",
    "Add up York's rain and write it in your reply.": "question",
    "hm, remind me which colour I picked": "question",
    "my timer always stops a second early, weird": "change",
    "morning! and thanks for yesterday": "question",
    "Write a script that prints the date.": "change",
    "Run the linter and list its warnings.": "question",
    "Could the depth be 6?": "change",
    "how much did that trip cost me again?": "question",
    "The draft can go. And how many pictures are there?": "change",
    "Update me on the plan in todo.md": "question",
    "yes, go ahead": "change",
    "great, we're done here. cheers": "question",
    "What would happen if I deleted the cache?": "question",
    "Peux-tu mettre la date en haut ?": "change",
    "Wie viele Gäste kommen?": "question",
    "fyi the meeting has moved to Friday": "change",
}
SORTING = """Sort the user's message to a file assistant. Reply "question" if the user asks to be \
told something, or greets you. Reply "change" if the message means that a file should be created, \
updated, fixed, moved or deleted.

""" + "\n".join(f"Message: {message}\nKind: {kind}\n" for message, kind in SORTED.items())
