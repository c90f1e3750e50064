package main

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// ingressDirectives are what the controller's documentation gives for each annotation.
// Its Host has no port, which this test cannot do without.
const ingressDirectives = `
upstream pods {
    <lb-method>;
    server 10.0.0.11:8080 max_fails=<max-fails>;
    server 10.0.0.12:8080 max_fails=<max-fails>;
}
server {
    listen 443 ssl;
    ssl_certificate /etc/ssl/lockstep/certificate.pem;
    ssl_certificate_key /etc/ssl/lockstep/key.pem;
    location / {
        proxy_http_version 1.1;
        proxy_set_header Upgrade $http_upgrade; # for <websocket-services>
        proxy_set_header Connection $http_connection;
        proxy_set_header Host $http_host;
        proxy_set_header X-Forwarded-Proto $scheme;
        proxy_read_timeout <proxy-read-timeout>;
        proxy_next_upstream <proxy-next-upstream>;
        client_max_body_size <client-max-body-size>;
        proxy_pass http://pods;
    }
}
`

func TestTheIngressKeepsARoomOnOnePod(t *testing.T) {
	var recipe struct {
		Data     map[string]string
		Metadata struct{ Annotations map[string]string }
	}
	must(0, yaml.Unmarshal([]byte(strings.Join(blocksOf("yaml"), "")), &recipe))
	directives := ingressDirectives
	for name, value := range recipe.Metadata.Annotations {
		mark := "<" + strings.TrimPrefix(name, "nginx.org/") + ">"
		if !strings.Contains(directives, mark) {
			t.Fatalf("this test does not know what %s stands for", name)
		}
		directives = strings.ReplaceAll(directives, mark, value)
	}
	if strings.Contains(directives, "<") {
		t.Fatalf("the docs lack an annotation:\n%s", directives)
	}
	c := startCluster(t, "", recipe.Data["http-snippets"]+directives)
	trainer, learner := c.guest(), c.guest()
	rooms := c.openRooms(trainer)
	for _, room := range slices.Concat(rooms[:]...) {
		learner.expect(http.StatusOK, "POST", room+"/join", "nickname=Learner")
		learner.dial(room + "/ws").until("room")
	}
	must(0, c.replicas[0].stop(os.Interrupt))
	for range 2 {
		learner.expect(http.StatusBadGateway, "GET", rooms[0][0]+"/who", "")
	}
	learner.expect(http.StatusOK, "GET", rooms[1][0]+"/who", "")
}
