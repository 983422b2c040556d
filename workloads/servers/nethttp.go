// Go's net/http. With the argument "shutdown" it drains; without, the stop signal ends it.
package main

import (
	"cmp"
	"context"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

func main() {
	http.HandleFunc("GET /work", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(300*time.Millisecond + rand.N(200*time.Millisecond))
		w.Write([]byte("ok"))
	})
	server := &http.Server{Addr: cmp.Or(os.Getenv("ADDRESS"), "127.0.0.1:8080")}
	if !slices.Contains(os.Args, "shutdown") {
		log.Fatal(server.ListenAndServe())
	}
	stopping, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	go server.ListenAndServe()
	<-stopping.Done()
	server.Shutdown(context.Background())
}
