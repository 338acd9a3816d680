"""The beam search over sums of terms whose inner constants stay as they are."""
