# No rules, so no file is hidden. Extend this to write your own never list.
# The sandbox's locks stay, and changes, host commands and the network still take a decision.
version: 1
