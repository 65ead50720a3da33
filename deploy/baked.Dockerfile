# An image with one model inside, which needs no volume and no network. A failed audit fails the build.
ARG IMAGE=orderguard:0.1.0

FROM ${IMAGE}-export AS exported
ARG MODEL
ARG NAME=model
RUN orderguard export "${MODEL}" --out "/models/${NAME}"

FROM ${IMAGE}
ARG NAME=model
COPY --from=exported /models /models
ENV ORDERGUARD_MODELS=/models/${NAME}
