// The same service, which now finishes its open requests when it is told to stop.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func quote(w http.ResponseWriter, r *http.Request) {
	time.Sleep(200*time.Millisecond + rand.N(400*time.Millisecond)) // asks the suppliers
	fmt.Fprintln(w, "42.00")
}

func main() {
	http.HandleFunc("/quote", quote)
	server := &http.Server{Addr: cmp.Or(os.Getenv("ADDRESS"), "127.0.0.1:8080")}
	stopping, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	go func() {
		if err := server.ListenAndServe(); err != http.ErrServerClosed {
			log.Fatal(err)
		}
	}()
	<-stopping.Done()
	if err := server.Shutdown(context.Background()); err != nil {
		log.Fatal(err)
	}
	log.Print("shutdown finished")
}
