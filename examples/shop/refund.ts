// Refunds a tenth of every late order. mcp.json holds each refund until someone approves it.
const { customers } = await tools.shop_list_customers({});
const lists = await Promise.all(customers.map((customer) => tools.shop_list_orders({ customer: customer.id })));
const orders = lists.flatMap((list) => list.orders);
const parcels = await Promise.all(orders.map((order) => tools.shop_track({ order: order.id })));

const lines = await Promise.all(
  orders
    .filter((_, i) => parcels[i].daysLate > 0)
    .map(async (order) => {
      try {
        const { refundedCents } = await tools.shop_refund({ order: order.id, cents: Math.round(order.cents / 10) });
        return `${order.id}: refunded $${(refundedCents / 100).toFixed(2)}`;
      } catch (error) {
        return `${order.id}: ${(error as Error).message}`;
      }
    }),
);

return lines.join("\n");
