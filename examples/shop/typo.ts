const paid = await tools.shop_refund({ order: "o102", cents: 500 });
await new Promise((wake) => setTimeout(wake, 5000));
return `Refunded ${paid.refundedCents} cents for the ${piad.item}`;
