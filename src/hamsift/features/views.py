"""The views of a message, and the layout of a hashed example.

An example is an array of 32-bit numbers: how many features each view has, then those features,
view by view. A feature is a number below 2**BITS, and occurs once.
"""

BITS = 20

ROUTE = 0  # a mail's headers: their names and order, their words, and the shape of their values
POSTER = 1  # the same for a comment's author, address, link and IP
WORDS = 2  # words and word pairs
CHARACTERS = 3  # 4-grams; 3-grams in Chinese and Japanese, and pairs in Korean
STYLE = 4  # single characters as typed, unless they are words; and the lengths of numbers
SHAPE = 5  # 5-grams of the kinds of character: capital, small letter, digit and so on
LENGTH = 6
MARKUP = 7  # words and word pairs of the HTML tags and attachments' names
LINKS = 8  # the domains that its links lead to

# How much each view counts, whatever its number of features.
WEIGHTS = (1.0, 0.3, 0.7, 0.75, 0.4, 0.35, 0.23, 0.3, 0.3)
# With so few features, a view counts half. LENGTH always has three.
FEW = (15, 15, 15, 15, 15, 15, 0, 15, 3)
VIEWS = len(WEIGHTS)

# Change this with anything that gives a message other features, so that models are rebuilt.
VERSION = 7
