"""The proof that no admissible subset scores higher than the selected one."""
