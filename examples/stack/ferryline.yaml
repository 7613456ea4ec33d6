# npx cdk deploy -c config=examples/stack/ferryline.yaml
stackName: Ferryline
links:
  shop: { url: "postgres://db.example.com/shop", secret: shop/reader, readOnly: true }
  exports: s3://example-exports/shop/
jobs:
  orders: orders.yaml
