# Targets: serve (the default), cuda, and export, which adds torch. See docs/deployment.md.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS dependencies
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
# pip lives in an environment of its own, and so stays out of the images.
RUN python3 -m venv /installer && python3 -m venv --without-pip /opt/orderguard
ENV PATH=/installer/bin:$PATH PIP_PYTHON=/opt/orderguard/bin/python PIP_CONSTRAINT=/source/constraints.txt
WORKDIR /source
COPY pyproject.toml constraints.txt ./
RUN python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
        > requirements.txt \
    && pip install --requirement requirements.txt
# ONNX Runtime's C library, 35 MB that its Python module does not load.
RUN rm -f /opt/orderguard/lib/*/site-packages/onnxruntime/capi/libonnxruntime.so*

FROM dependencies AS serve-packages
COPY . .
RUN pip install --no-deps .

FROM serve-packages AS cuda-packages
RUN pip uninstall --yes onnxruntime && pip install 'onnxruntime-gpu[cuda,cudnn]>=1.32'

FROM serve-packages AS export-packages
ARG TORCH=2.13.0
# Plain `torch` is a CUDA build of several GB. Where pip knows no CPU build, uv does.
RUN pip install "torch==${TORCH}+cpu" \
    || (PIP_PYTHON= pip install uv \
        && uv pip install --no-cache --python /opt/orderguard --torch-backend cpu "torch==${TORCH}")
RUN pip install '.[export]'

FROM ${BASE} AS runtime
RUN useradd --uid 10001 --user-group --home-dir /tmp --no-create-home orderguard \
    && install --directory --owner orderguard --group orderguard /models
ENV PATH=/opt/orderguard/bin:$PATH HOME=/tmp ORDERGUARD_HOST=0.0.0.0 ORDERGUARD_PORT=8000
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=5m \
    CMD ["python", "-S", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['ORDERGUARD_PORT'])); c.request('GET', '/health/ready'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["orderguard"]
CMD ["serve"]

FROM runtime AS cuda
COPY --from=cuda-packages /opt/orderguard /opt/orderguard
ENV ORDERGUARD_DEVICE=cuda NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM runtime AS export
COPY --from=export-packages /opt/orderguard /opt/orderguard

FROM runtime AS serve
COPY --from=serve-packages /opt/orderguard /opt/orderguard
