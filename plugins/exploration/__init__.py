"""Which steps of training leave the agent's policy, and for what."""
