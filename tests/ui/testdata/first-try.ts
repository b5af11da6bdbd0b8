// Refund a tenth of each of this customer's late orders.
const customer = π.customer;
const { orders } = await tools.shop_list_orders({ customer });
const parcels = await Promise.all(
  orders.map((o) => tools.shop_track({ order: o.id })),
);
const late = orders.filter((_, i) => parcels[i].daysLate > 0);
print(`${late.length} of ${orders.length} orders came late`);

for (const order of late) {
  const cents = Math.round(order.cents / 10);
  print(`refunding ${cents} cents of ${order.id}`);
  await tools.shop_refund({ order: order.id, cents });
}

const { customers } = await tools.shop_list_customers({});
return `Refunded ${customers.find((c) => c.name === customer).name}.`;
