# Modules, lowest first. Each uses only those above it in this list.
cwsearch_module(support)
