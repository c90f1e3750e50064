import { RoomClient } from "../room/client";
import { NotTrainer } from "../room/NotTrainer";
import { takeOverShell } from "../room/seated";
import { Projector } from "./Projector";

const client = new RoomClient("projector");
takeOverShell(client, { inside: (seated) => <Projector seated={seated} />, outside: () => <NotTrainer /> });
void client.connect();
