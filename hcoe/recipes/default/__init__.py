"""The default recipe. A concept's depth gives its radius, and training its direction.

A direction has two blocks. `lineage` trains the first, which points towards a concept's ancestors.
`relations` trains the second, which brings linked concepts together across systems.
"""
