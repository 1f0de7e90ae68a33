-- A year of made-up sales at a shop for riding gear. Dates count back from today, and nothing is random.

create schema sales;
create schema stock;
create schema staff;

create table sales.products (
  sku text primary key,
  name text not null,
  category text not null,
  price numeric(10, 2) not null
);
comment on column sales.products.price is 'The list price, in USD.';

create table sales.orders (
  id integer primary key,
  ordered_on date not null,
  region text not null
);

create table sales.order_lines (
  order_id integer references sales.orders,
  sku text references sales.products,
  quantity integer not null,
  total numeric(10, 2) not null,
  primary key (order_id, sku)
);
comment on column sales.order_lines.total is 'What was paid for the line, in USD.';

create table stock.levels (
  sku text primary key references sales.products,
  on_hand integer not null,
  supplier text not null,
  unit_cost numeric(10, 2) not null
);

-- No role may read this one.
create table staff.salaries (
  job text primary key,
  monthly numeric(10, 2) not null
);

insert into sales.products values
  ('SAD-1', 'Trail saddle', 'Tack', 890),
  ('BRI-1', 'Leather bridle', 'Tack', 120),
  ('HEL-1', 'Riding helmet', 'Clothing', 95),
  ('BOO-1', 'Paddock boots', 'Clothing', 140),
  ('BRU-1', 'Grooming brush', 'Care', 14),
  ('OIL-1', 'Hoof oil', 'Care', 19);

insert into stock.levels values
  ('SAD-1', 40, 'Valley Leatherworks', 510),
  ('BRI-1', 9, 'Valley Leatherworks', 62),
  ('HEL-1', 150, 'Northfield Outfitters', 48),
  ('BOO-1', 120, 'Northfield Outfitters', 77),
  ('BRU-1', 300, 'Stable Supplies', 5),
  ('OIL-1', 260, 'Stable Supplies', 8);

insert into staff.salaries values ('Clerk', 3100), ('Manager', 5400);

insert into sales.orders
select id, current_date - id / 3, (array['North', 'South', 'Coast'])[1 + id % 7 % 3]
from generate_series(0, 3 * 365 - 1) as id;

insert into sales.order_lines
select o.id, p.sku, quantity, quantity * p.price
from sales.orders o
join (values ('SAD-1', 17), ('BRI-1', 3), ('HEL-1', 5), ('BOO-1', 7), ('BRU-1', 2), ('OIL-1', 4)) as sold (sku, every)
  on o.id % sold.every = 0
join sales.products p using (sku)
cross join lateral (select 1 + o.id / sold.every % 3 as quantity) as bought;
