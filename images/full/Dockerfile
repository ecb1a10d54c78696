# The `node` sandbox, with the toolchains of five more languages.
ARG BASE
FROM ${BASE}
