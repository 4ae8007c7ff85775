# No rules, so no file is hidden. Extend this to write your own never list.
# The sandbox's locks stay, and changes and host commands still take a decision.
version: 1
