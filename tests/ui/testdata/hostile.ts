// </code></pre><img src=x onerror="window.owned=1"><script>window.owned=1</script>
const markup = π["<i>key</i>"];
print(markup, "\u001b[2J\u202eevil");
await tools.shop_track({ order: markup }).catch(print);
await tools.shop_refund({ order: `o101\u202e\u200b${markup}`, cents: 1 }).catch(print);
return markup;
