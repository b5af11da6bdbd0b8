// Ten tool calls in three waves. Each wave runs in parallel and needs the one before.
const { customers } = await tools.shop_list_customers({});

const lines = await Promise.all(
  customers.map(async (customer) => {
    const { orders } = await tools.shop_list_orders({ customer: customer.id });
    const parcels = await Promise.all(orders.map((order) => tools.shop_track({ order: order.id })));

    const cents = orders.reduce((sum, order) => sum + order.cents, 0);
    const late = orders.flatMap((order, i) => (parcels[i].daysLate > 0 ? [`${order.item} ${parcels[i].daysLate} days late`] : []));
    return `${customer.name}: $${(cents / 100).toFixed(2)}, ${late.join(", ") || "all on time"}`;
  }),
);

return lines.join("\n");
