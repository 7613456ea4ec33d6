source: { link: shop, table: orders }
destination: { link: exports, path: "orders/${dateformat(yyyy-MM-dd)}/", format: parquet, successMarker: _SUCCESS }
