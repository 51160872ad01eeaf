"""Chips as data, and the mechanisms that set costs on them: banks, bursts and the launch. They name no instruction."""
