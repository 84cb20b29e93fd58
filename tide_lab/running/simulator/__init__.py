"""A model that plays the user, in scenarios that have a goal."""
