FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags='-s -w' -o /kubestow-controller ./cmd/kubestow-controller

# The controller talks to the API server alone, whose CA comes with its token.
FROM scratch
COPY --from=build /kubestow-controller /kubestow-controller
COPY LICENSE /LICENSE
USER 65532:65532
ENTRYPOINT ["/kubestow-controller"]
