import { RoomClient } from "./client";
import { Join } from "./Join";
import { Learner } from "./Learner";
import { takeOverShell } from "./seated";

const client = new RoomClient("learner");
takeOverShell(client, {
  inside: (seated) => <Learner seated={seated} />,
  outside: (state) => <Join client={client} state={state} />,
});
void client.connect();
