"""What every other package needs: errors, arithmetic, element types and progress."""
