"""Laws of regret by enumeration, and its limit in n."""
