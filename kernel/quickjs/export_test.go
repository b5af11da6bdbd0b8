package quickjs

var Runaways = runaways
