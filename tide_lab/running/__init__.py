"""Running an agent: live runs, frozen replay, and the hooks that an agent calls."""
