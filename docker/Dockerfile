FROM python:3.11-slim

WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY cypher cypher
COPY hcoe hcoe
COPY kg kg
RUN pip install --no-cache-dir --constraint constraints.txt . \
    && install -d -m 1777 /var/lib/kg /files
COPY --chmod=755 docker/entrypoint.sh /usr/local/bin/entrypoint

# torch asks for a user's name, which the uid of `user:` does not have in here.
ENV HOME=/var/lib/kg KG_HOME=/var/lib/kg/home KG_CACHE=/var/lib/kg/cache USER=kg
USER 1000:1000
WORKDIR /files
ENTRYPOINT ["entrypoint"]
CMD ["--help"]
