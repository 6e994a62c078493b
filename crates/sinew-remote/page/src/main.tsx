import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/list.css";
import "./styles/sheet.css";
import "./styles/views.css";
import { render } from "preact";
import { App } from "./App";
import { stayConnected } from "./session";

render(<App />, document.body);
stayConnected();
