"""What ``basis="adaptive"`` adds: terms that suit their columns, an allowance for chance, and finite fits."""
