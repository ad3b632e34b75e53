# Fits a page's links to share/doc/rnnshim, which has the examples beside it, but no sources.

# A leading ./ marks a link that stays.
s#\]\(((\.\./)?include/rnnshim\.h)\)#](./../../../\1)#g
s#\]\((\.\./(README\.md|examples/\w+\.\w+))#](./\1#g

# Any other that leaves docs/ becomes its path in the source.
s#\[`?([^][`]*)`?\]\(\.\./\1\)#`\1`#g
s#\[([^][]*)\]\(\.\./([^)]*)\)#\1 (`\2`)#g
