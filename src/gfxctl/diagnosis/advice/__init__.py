"""The next steps that doctor and explain advise: a build, a program's switch, or an override."""
