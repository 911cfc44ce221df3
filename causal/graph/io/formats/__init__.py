"""Graph file formats. To add one, write a module with the names below, and list it in `FORMATS` of files.py.

SUFFIXES: The ends of the file names that ask for it.
OPENING: A regular expression for how its files start, after any comments.
read(text) -> Graph, which raises InputError, and write(graph) -> str.
attach(text, record) -> str, which puts one line of JSON where other tools skip it, and
attached(text) -> str | None, which finds it again. A format with no such place leaves the text as it is.
"""
