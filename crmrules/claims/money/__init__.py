"""The arithmetic of discounts and refunds."""
