FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv==0.14.0
WORKDIR /source
ENV UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
# The dependencies come first, so that a change to the code does not install them again.
# As a constraint, the lock pins their versions and adds none of its development tools.
COPY pyproject.toml ./
COPY requirements/dev.lock requirements/
RUN python -m venv --without-pip /opt/ragmeter \
    && uv pip install --python /opt/ragmeter -r pyproject.toml --extra cluster -c requirements/dev.lock
COPY . .
RUN uv pip install --python /opt/ragmeter --no-deps .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --create-home ragmeter && install -d -m 700 -o ragmeter -g ragmeter /data
COPY --from=build /opt/ragmeter /opt/ragmeter
ENV PATH=/opt/ragmeter/bin:$PATH RAGMETER_DATA_DIR=/data RAGMETER_LISTEN=0.0.0.0:50051
USER 10001:10001
WORKDIR /home/ragmeter
VOLUME /data
EXPOSE 50051
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s CMD ["ragmeter", "health"]
ENTRYPOINT ["ragmeter"]
CMD ["serve"]
