"""Reading what a reply commits to. Every reader abstains rather than guesses, and names its rule."""
