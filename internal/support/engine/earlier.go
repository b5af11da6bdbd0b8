// Package engine names the stock engines, for packages that must not link one.
package engine

// Earlier lists the stock engines of earlier releases. Their runs go on under Stock
// if their replay there reproduces every recorded call.
var Earlier = []string{"quickjs-80bec95fdf5da374"}
