// Known answer: main calls mix, on the third line after its own first, and mix takes the time.
// mix is too long to be inlined unless a profile shows that call to be hot.
package main

var sink uint64

func mix(x uint64) uint64 {
	for i := 0; i < 100; i++ {
		x = (x*6364136223846793005 + 1) ^ (x >> 7)
		x = (x*2862933555777941757 + 3) ^ (x >> 9)
		x = (x*3202034522624059733 + 5) ^ (x >> 11)
		x = (x*3935559000370003845 + 7) ^ (x >> 13)
		x = (x*2685821657736338717 + 9) ^ (x >> 15)
		x = (x*1181783497276652981 + 11) ^ (x >> 17)
		x = (x*7664345821815920749 + 13) ^ (x >> 19)
	}
	return x
}

func main() {
	x := sink
	for i := 0; i < 300000; i++ {
		x = mix(x)
	}
	sink = x
}
