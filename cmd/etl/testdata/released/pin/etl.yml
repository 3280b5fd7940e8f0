store: store
providers:
  ESTAT: {url: "${PROVIDER}"}
  MINE: {url: "${PROVIDER}", accept: xml}
