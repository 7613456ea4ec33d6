export const SALES_FIELDS = "id,customer_id,status,amount,created_at,email,token,note";

export const SALES_LIKE =
  "CREATE TABLE sales (id bigint, customer_id int, status text, amount numeric(12,2), created_at timestamp, email text, token text, note text)";

/** What a document store can add up too. The way back to PostgreSQL then compares every value. */
export const SALES_TOTALS = "SELECT count(*), sum(customer_id), sum(length(note)) FROM sales";
